<?xml version="1.0"?>
<!-- A 1 kg cart on a rail with a pole of 0.1 kg and 1 m; the pole is upright at 0. -->
<robot name="cartpole">
  <link name="rail">
    <visual><geometry><box size="4.8 0.02 0.02"/></geometry></visual>
  </link>

  <joint name="slider" type="prismatic">
    <parent link="rail"/>
    <child link="cart"/>
    <axis xyz="1 0 0"/>
    <limit lower="-2.4" upper="2.4" effort="10" velocity="10"/>
  </joint>
  <link name="cart">
    <inertial>
      <mass value="1"/>
      <inertia ixx="0.002" iyy="0.008" izz="0.008" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><box size="0.3 0.1 0.1"/></geometry></visual>
  </link>

  <joint name="hinge" type="revolute">
    <parent link="cart"/>
    <child link="pole"/>
    <axis xyz="0 1 0"/>
    <limit lower="-100" upper="100" effort="0" velocity="50"/>
  </joint>
  <link name="pole">
    <inertial>
      <origin xyz="0 0 0.5"/>
      <mass value="0.1"/>
      <inertia ixx="0.008333333333" iyy="0.008333333333" izz="0.00001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.5"/>
      <geometry><cylinder radius="0.015" length="1"/></geometry>
    </visual>
  </link>
</robot>
