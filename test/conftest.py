from pi2_ddp_ros.ros.network import stay_local

stay_local()
