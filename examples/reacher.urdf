<?xml version="1.0"?>
<!-- Two links in a level plane, with the lengths and the joint names of Gymnasium's Reacher.
     The inertias are guesses, and the speed limits are our own choice. -->
<robot name="reacher">
  <link name="base"/>
  <joint name="joint0" type="continuous">
    <parent link="base"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.01"/>
    <axis xyz="0 0 1"/>
    <limit effort="200" velocity="20"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.05 0 0"/>
      <mass value="0.05"/>
      <inertia ixx="1e-5" iyy="5e-5" izz="5e-5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.1 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="200" velocity="20"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.05 0 0"/>
      <mass value="0.05"/>
      <inertia ixx="1e-5" iyy="5e-5" izz="5e-5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
</robot>
